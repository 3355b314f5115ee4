from crcdash import Study
from crcdash.models.colorectal.targets import ColorectalTargetReader
from crcdash.study.target_tables import TargetReader

OWN_READER = TargetReader()


def read_targets(source, is_colorectal):
    return (ColorectalTargetReader() if is_colorectal else OWN_READER).targets(source)


SMALL = {
    "training_sets": 150,
    "test_sets": 40,
    "cohort": 4000,
    "population": 60,
    "generations": 20,
    "replications": 2,
    "fits": 30,
}


def small_study(settings=None, **fields):
    return Study(settings=SMALL | (settings or {}), **fields)


OWN = {
    "training_sets": 30,
    "test_sets": 10,
    "population": 40,
    "generations": 10,
    "replications": 1,
    "fits": 10,
    "budget": 600,
}
