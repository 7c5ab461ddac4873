"""Hand out the problem sets of course/ and grade them with nbgrader. See book/guide/grading.md."""
