"""The parts of the test of the five laws, which `test_laws.py` runs.

| Module | Holds |
|---|---|
| `model` | what people said and what the system held, and the totals that follow |
| `systems` | Canvas, Moodle and Gradescope, imitated |
| `course` | a course folder with its model, and the things that its staff do |
| `checks` | the laws, which are checked after each step |
| `answering` | giving the answers that the kit prints |
| `episodes` | short stories, each of which ends in a doubt |
| `events` | what can happen in a term without raising a doubt |
| `terms` | random terms, made of episodes and events |
"""
