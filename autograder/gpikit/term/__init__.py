"""The course as a whole: its homeworks, where their grades lie, and what each tells the others."""
