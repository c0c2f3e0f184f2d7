"""`gpikit new NAME --from MASTER.ipynb`: an assignment from a master of Otter's or nbgrader's."""
