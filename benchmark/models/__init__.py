from benchmark.models.attempt import Attempt, Charge
from benchmark.models.run import Run
from benchmark.models.task import Task, TaskSet

__all__ = ["Attempt", "Charge", "Run", "Task", "TaskSet"]
