"""From a graph and a test run to ranked suspects."""
