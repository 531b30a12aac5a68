"""Selection: resampling, and the learners and estimates that rest on it."""
