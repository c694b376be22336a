package io.hurray4j.fuzz.exchange;

import io.hurray4j.codec.Limits;
import io.hurray4j.codec.Rule;
import io.hurray4j.fuzz.exchange.ServingApplication.Answer;
import io.hurray4j.fuzz.exchange.Specimens.Held;
import io.hurray4j.fuzz.recipe.Recipe;
import io.hurray4j.transport.NamedTensors;
import io.hurray4j.transport.Receipt;
import io.hurray4j.transport.Transfer;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** A client's puts, fetches and calls that the server's application answers. */
final class ApplicationVerbs {
  private static final int MANY = 48;
  private static final Rule[] REFUSALS = {
    Rule.TENSOR_REFUSED, Rule.UNKNOWN_TENSOR, Rule.METHOD_FAILED, Rule.UNKNOWN_METHOD
  };

  private final Client client;
  private final Recipe recipe;
  private final Oracle oracle;
  private final Specimens specimens;
  private final Homes homes;
  private final Transfers transfers;
  private final ServingApplication application;
  private int segmentsPut;

  ApplicationVerbs(Client client, Stage stage, ServingApplication application) {
    this.client = client;
    this.recipe = stage.recipe();
    this.oracle = stage.oracle();
    this.specimens = stage.specimens();
    this.homes = stage.homes();
    this.transfers = stage.transfers();
    this.application = application;
  }

  private Answer pickAnswer() {
    return recipe.oneIn(2) ? recipe.pick(List.of(Answer.values())) : Answer.ACCEPT;
  }

  private static Rule[] refusalsBy(Answer answer) {
    return answer.succeeds() ? new Rule[0] : REFUSALS;
  }

  void put() {
    Answer answer = pickAnswer();
    Held tensor = client.pickTensor();
    String key = answer + "/" + tensor.specimen().number();
    follow(answer, key, client.put(key, tensor));
  }

  /** Puts more segments than a side channel holds, with more leases than one page of them. */
  void putMany() {
    // The application keeps what it accepts, and the other verbs take some segments too.
    segmentsPut += MANY;
    if (segmentsPut > Limits.defaults().maxSegments() * 3 / 4) {
      oracle.excuse(Rule.LIMIT_EXCEEDED);
    }
    for (int left = MANY; left > 0; left--) {
      Held tensor = specimens.vector(100, homes.dedicated());
      String key = Answer.ACCEPT + "/" + tensor.specimen().number();
      follow(Answer.ACCEPT, key, client.putPlainly(key, tensor));
    }
  }

  private void follow(Answer answer, String key, Transfer<Receipt> put) {
    var unused =
        transfers.add(
            "put " + key,
            put,
            receipt -> {
              oracle.checkIfHonest(
                  application.hasAccepted(key), "an acknowledged put was accepted", key);
              oracle.check(
                  receipt.copyReason().isPresent() == receipt.path().copies(),
                  "a copy says why",
                  receipt);
              return receipt;
            },
            refusalsBy(answer));
  }

  void fetch() {
    Answer answer = pickAnswer();
    String key = answer + "/" + specimens.draw(recipe).number();
    var unused =
        transfers.add(
            "fetch " + key,
            client.fetch(key),
            reply -> {
              try (reply) {
                oracle.checkIfHonest(answer.succeeds(), "a refusal reaches the client", key);
                specimens.receive(key, reply.parts());
                return key;
              }
            },
            refusalsBy(answer));
  }

  void call() {
    Answer answer = pickAnswer();
    try (NamedTensors inputs = pickInputs()) {
      List<String> names = List.copyOf(inputs.names());
      Map<String, String> metadata = inputs.metadata();
      var unused =
          transfers.add(
              "call " + answer,
              begin(answer.name(), inputs),
              outputs -> {
                try (outputs) {
                  oracle.checkIfHonest(
                      answer.succeeds()
                          && List.copyOf(outputs.names()).equals(names)
                          && outputs.metadata().equals(metadata),
                      "a call gets its own answer",
                      answer,
                      names,
                      outputs);
                  outputs.names().forEach(name -> specimens.receive(name, outputs.parts(name)));
                  return names;
                }
              },
              refusalsBy(answer));
    }
  }

  private NamedTensors pickInputs() {
    NamedTensors.Builder inputs = NamedTensors.builder();
    for (long left = recipe.pick(1, 2, 0, 3, 5); left > 0; left--) {
      Held tensor = client.pickTensor();
      inputs.add(padding() + left + "/" + tensor.specimen().number(), tensor.parts());
    }
    if (recipe.oneIn(4)) {
      inputs.metadata("key", "\u00e9".repeat((int) recipe.pick(1, 300, 12_000)));
    }
    return inputs.build();
  }

  private String padding() {
    if (!recipe.oneIn(32)) {
      return "";
    }
    oracle.excuse(Rule.LIMIT_EXCEEDED);
    return "n".repeat(1018 + recipe.below(6));
  }

  private Transfer<NamedTensors> begin(String method, NamedTensors inputs) {
    if (!recipe.oneIn(4)) {
      return client.handler().call(method, inputs);
    }
    boolean isShort = recipe.oneIn(2);
    if (isShort) {
      oracle.excuse(Rule.DEADLINE_EXCEEDED);
    }
    return client.handler().call(method, inputs, Duration.ofMillis(isShort ? 1 : 3_600_000));
  }
}
