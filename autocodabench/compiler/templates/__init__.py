"""Files that go into bundles and submissions. They run in users' images, on Python 3.7 and newer."""
