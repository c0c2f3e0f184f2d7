"""The trusted mathematics: named MDPs, solvers for expected values, the variant generator."""
