"""What stands in for seccomp's notifications and for Landlock, on a machine that lacks them."""
