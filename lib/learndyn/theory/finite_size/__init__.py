"""The mean and the spread over runs at a finite N, on fresh Gaussian inputs."""
