package io.hurray4j.cli.gpucheck;

import java.util.concurrent.CompletionException;

/** The process of one step. What it prints goes in the report, and it fails by its exit status. */
final class StepMain {
  private StepMain() {}

  public static void main(String[] arguments) {
    int status = 0;
    try {
      run(Step.valueOf(arguments[0]), new Bench(), Settings.of(arguments));
    } catch (Exception | AssertionError failure) {
      System.out.println(describe(failure));
      status = 1;
    }
    ProcessHandle.current().descendants().forEach(ProcessHandle::destroyForcibly);
    Runtime.getRuntime().halt(status);
  }

  static String describe(Throwable failure) {
    Throwable cause =
        failure instanceof CompletionException && failure.getCause() != null
            ? failure.getCause()
            : failure;
    return cause instanceof AssertionError ? String.valueOf(cause.getMessage()) : cause.toString();
  }

  private static void run(Step step, Bench bench, Settings settings) throws Exception {
    switch (step) {
      case CONTRACT -> LocalSteps.contract(bench, settings);
      case CAPTURE -> LocalSteps.capture(bench);
      case LIES -> LocalSteps.lies(bench);
      case OUTLIVES -> new SharingSteps(bench, settings).outlives();
      case LATE -> new SharingSteps(bench, settings).late();
      case POOL -> new SharingSteps(bench, settings).pool();
      case STORE -> new SharingSteps(bench, settings).store();
      case SPEED -> {
        new SharingSteps(bench, settings).timeHandoffs();
        LocalSteps.timeCopies(bench, settings);
      }
      case PYTHON -> new PythonSteps(bench, settings).withDriverAlone();
      case PYTORCH -> new PythonSteps(bench, settings).withTorch();
      case HABITS -> new PythonSteps(bench, settings).withHabitsOf("torch");
      case CUPY -> new PythonSteps(bench, settings).withHabitsOf("cupy");
      case JAX -> new PythonSteps(bench, settings).withHabitsOf("jax");
      case MODEL -> new ModelSteps(bench, settings).timePool();
      case LOADING -> new ModelSteps(bench, settings).timeLoading();
    }
  }
}
