"""What waits for a person, and how it is dealt out to markers. `pile` says what the marking page can show."""
