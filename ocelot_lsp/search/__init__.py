"""The archive, the budget, and the engines that look for inputs."""
