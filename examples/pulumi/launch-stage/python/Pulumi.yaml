name: launch-stage
runtime: python
description: Cloud Run reports the stage of the features in use, and drops zeros. Neither is a change.
