// Graphs of kernel nodes. Nodes that do not depend on each other run newest first.
#include "stand_in.h"

typedef struct Node {
  const void *graph;
  Launch launch;
  size_t depth; // The length of the longest chain of dependencies before it.
  struct Node *next;
} Node;

typedef struct {
  Object object;
  Node *nodes; // In the order in which they run.
} Graph;

typedef struct {
  Object object;
  Point last_launch;
  size_t count;
  Launch *launches;
} Executable;

typedef struct {
  const Function *function;
  Dimensions grid, block;
  unsigned shared_bytes;
  void **parameters, **extra;
} NodeParameters;

Result cuGraphCreate(Graph **result, unsigned flags) {
  ENTER(CONTEXT);
  REQUIRE(!flags, INVALID_VALUE, "flags must be 0");
  *result = create(GRAPH, sizeof(Graph));
  return SUCCESS;
}

Result cuGraphAddKernelNode_v2(Node **result, Graph *graph, Node *const *dependencies, size_t count,
                               const NodeParameters *parameters) {
  ENTER(CONTEXT);
  REQUIRE_LIVE(graph, GRAPH);
  Node node = {graph, {parameters->function, parameters->grid, parameters->block, {0}}, 0, NULL};
  TRY(prepare_launch(&node.launch, parameters->parameters, parameters->extra));
  for (size_t i = 0; i < count; i++) {
    REQUIRE(dependencies[i] && dependencies[i]->graph == graph, INVALID_VALUE,
            "a dependency is not in this graph");
    if (node.depth <= dependencies[i]->depth)
      node.depth = dependencies[i]->depth + 1;
  }
  Node **link = &graph->nodes;
  while (*link && (*link)->depth < node.depth)
    link = &(*link)->next;
  node.next = *link;
  *result = *link = malloc(sizeof node);
  **result = node;
  return SUCCESS;
}

Result cuGraphInstantiateWithFlags(Executable **result, Graph *graph, unsigned long long flags) {
  ENTER(CONTEXT);
  REQUIRE_LIVE(graph, GRAPH);
  REQUIRE(!flags, NOT_SUPPORTED, "the stand-in takes no flags");
  Executable *executable = *result = create(EXECUTABLE, sizeof(Executable));
  for (const Node *node = graph->nodes; node; node = node->next) {
    executable->launches = realloc(executable->launches, (executable->count + 1) * sizeof(Launch));
    executable->launches[executable->count++] = node->launch;
  }
  return SUCCESS;
}

// A launch follows earlier launches of the same executable, in whichever stream.
Result cuGraphLaunch(Executable *executable, Stream *stream) {
  ENTER(CONTEXT);
  REQUIRE_OWN(executable, EXECUTABLE);
  REQUIRE_STREAM(stream);
  enqueue(stream, NULL, NULL, 0)->after = executable->last_launch;
  for (size_t i = 0; i < executable->count; i++)
    enqueue(stream, run_launch, &executable->launches[i], sizeof(Launch));
  executable->last_launch = end_of(stream);
  return SUCCESS;
}

Result cuGraphExecDestroy(Executable *executable) {
  ENTER(CONTEXT);
  REQUIRE_LIVE(executable, EXECUTABLE);
  free(executable->launches);
  destroy(executable);
  return SUCCESS;
}

Result cuGraphDestroy(Graph *graph) {
  ENTER(CONTEXT);
  REQUIRE_LIVE(graph, GRAPH);
  for (Node *node = graph->nodes, *next; node; node = next) {
    next = node->next;
    free(node);
  }
  destroy(graph);
  return SUCCESS;
}
