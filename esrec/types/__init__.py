"""Define the values that go into esrec and come out of it."""
