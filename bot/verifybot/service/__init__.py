"""What the web app, the workers and `verifybot serve` share."""
