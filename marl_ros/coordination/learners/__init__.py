"""The learners, by the names that `--learner` takes."""

from marl_ros.coordination.agent import Learner
from marl_ros.coordination.learners.commands import Commands, Context, Independent
from marl_ros.coordination.learners.influence import Influence
from marl_ros.coordination.learners.joint import JointActionLearners, TeamLearning
from marl_ros.coordination.learners.sharing import SharedEpisodes, SharedTables
from marl_ros.coordination.learners.sparse_learner import SparseCooperative

LEARNERS: dict[str, type[Learner]] = {
    "commands": Commands,
    "context": Context,
    "independent": Independent,
    "influence": Influence,
    "sparse": SparseCooperative,
    "jal": JointActionLearners,
    "team": TeamLearning,
    "shared_tables": SharedTables,
    "shared_episodes": SharedEpisodes,
}
