"""What people get out: feedback, the class report, exports and the practice site."""
