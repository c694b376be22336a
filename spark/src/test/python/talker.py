"""A worker that prints as it starts."""

import hurray4j

print("the model is loaded")
hurray4j.serve(methods={"negate": lambda call: {"y": -call["id"].numpy()}})
