"""For teachers: variants of an exercise, and the grading of what a student hands in."""
