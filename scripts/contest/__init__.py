"""Score the course's final contest of defences and attacks on MNIST."""
