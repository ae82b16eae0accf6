"""Why tests fail, which comes before where: a broken reference, unfinished work, or the environment."""
