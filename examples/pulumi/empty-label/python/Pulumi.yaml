name: empty-label
runtime: python
description: An empty label is a label. It is stored, and it is no change.
