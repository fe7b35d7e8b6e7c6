"""A `Learner`'s loss: any function of the fields, compiled and differentiated."""
