"""Pick and place: a scripted sequence of goals, each of which the arm's agents carry out."""
