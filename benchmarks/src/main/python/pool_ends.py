"""A worker of our pool."""

import ends
import row_models

import hurray4j

hurray4j.serve(
    methods={
        "add": lambda call: {"y": ends.add(*(call[name].torch() for name in "abc"))},
        "rows": lambda call: {"y": row_models.run(call["a"].torch())},
    }
)
