"""Learning from agents' transcripts: episodes, the drafts made of them, and the inbox."""
