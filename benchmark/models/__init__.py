from benchmark.models.attempt import Attempt, Charge
from benchmark.models.replay import Candidate, Replay, Step, StepText
from benchmark.models.run import Run
from benchmark.models.task import Task, TaskSet

__all__ = ["Attempt", "Candidate", "Charge", "Replay", "Run", "Step", "StepText", "Task", "TaskSet"]
