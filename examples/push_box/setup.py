from glob import glob

from setuptools import setup

setup(
    name="push_box",
    version="0.1.0",
    packages=["push_box"],
    package_data={"push_box": ["*.urdf"]},
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/push_box"]),
        ("share/push_box", ["package.xml"]),
        ("share/push_box/config", glob("config/*")),
        ("share/push_box/launch", glob("launch/*.py")),
    ],
)
