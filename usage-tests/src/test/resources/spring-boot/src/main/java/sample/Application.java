package sample;

import io.hurray4j.codec.Shape;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.transport.Address;
import io.hurray4j.transport.NamedTensors;
import io.hurray4j.transport.TensorClient;
import io.hurray4j.transport.TransportOptions;
import io.netty.util.Version;
import java.io.IOException;
import java.util.Arrays;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Mono;

/** A web service in front of model.py. It asks itself one question, and prints the answer. */
@SpringBootApplication
public class Application {
  @Bean
  TensorClient model() throws IOException {
    return TensorClient.connect(Address.parse("unix:model.sock"), TransportOptions.defaults());
  }

  @RestController
  static class Controller {
    private final TensorClient model;

    Controller(TensorClient model) {
      this.model = model;
    }

    @GetMapping("/double")
    Mono<String> twice(@RequestParam float[] x) {
      try (NamedTensors inputs =
          NamedTensors.of("x", Tensor.copyOf(model.allocator(), x, Shape.of(x.length)))) {
        return Mono.fromFuture(model.call("double", inputs).thenApply(Controller::describe));
      }
    }

    private static String describe(NamedTensors outputs) {
      try (outputs) {
        return Arrays.toString(outputs.get("y").toFloatArray()) + " " + outputs.metadata();
      }
    }
  }

  public static void main(String[] args) {
    try (ConfigurableApplicationContext context = SpringApplication.run(Application.class, args)) {
      String port = context.getEnvironment().getProperty("local.server.port");
      String answer =
          WebClient.create("http://127.0.0.1:" + port)
              .get()
              .uri("/double?x=1,2,3")
              .retrieve()
              .bodyToMono(String.class)
              .block();
      System.out.printf(
          "JDK %d, Netty %s: %s%n",
          Runtime.version().feature(),
          Version.identify().get("netty-transport").artifactVersion(),
          answer);
    }
  }
}
