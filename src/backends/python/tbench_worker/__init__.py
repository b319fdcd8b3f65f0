"""The Python half of a worker. It needs only the standard library, and the framework that the case uses."""
