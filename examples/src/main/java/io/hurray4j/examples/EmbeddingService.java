package io.hurray4j.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.hurray4j.micrometer.CallTimingHandler;
import io.hurray4j.micrometer.MicrometerCallObserver;
import io.hurray4j.micrometer.WorkerPoolMetrics;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.transport.CallOutcome;
import io.hurray4j.transport.NamedTensors;
import io.hurray4j.workers.WorkerPool;
import io.micrometer.core.instrument.observation.DefaultMeterObservationHandler;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executors;

/**
 * An HTTP service that embeds text with a transformers model in two Python workers. Each request
 * has one text, and the pool joins those that wait into batches.
 */
public final class EmbeddingService {
  private static final int MAX_TEXT_BYTES = 64 << 10;

  private EmbeddingService() {}

  /**
   * Takes a port, and the workers' command, such as {@code python3 examples/python/embedder.py}.
   */
  public static void main(String[] args) throws IOException {
    InetSocketAddress address =
        new InetSocketAddress(InetAddress.getLoopbackAddress(), Integer.parseInt(args[0]));
    System.setProperty("sun.net.httpserver.nodelay", "true");
    HttpServer server = HttpServer.create(address, 1024);

    PrometheusMeterRegistry meters = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    ObservationRegistry observations = ObservationRegistry.create();
    observations
        .observationConfig()
        .observationHandler(new DefaultMeterObservationHandler(meters))
        .observationHandler(new CallTimingHandler(meters));
    WorkerPool pool =
        WorkerPool.builder(List.of(args).subList(1, args.length))
            .count(2)
            .batch("embed", 64)
            .timeout(Duration.ofSeconds(30))
            .callObserver(MicrometerCallObserver.forCaller(observations))
            .start();
    new WorkerPoolMetrics(pool, "embedder").bindTo(meters);

    server.setExecutor(Executors.newVirtualThreadPerTaskExecutor());
    server.createContext("/embed", request -> embed(pool, request));
    server.createContext("/metrics", request -> reply(request, 200, meters.scrape()));
    server.createContext(
        "/health",
        request -> {
          int ready = pool.readyWorkers();
          reply(request, ready > 0 ? 200 : 503, ready + " workers are ready\n");
        });
    Runnable drain =
        () -> {
          pool.close();
          server.stop(1);
        };
    Runtime.getRuntime().addShutdownHook(new Thread(drain));
    server.start();
    System.out.println("listening on http://localhost:" + server.getAddress().getPort());
  }

  private static void embed(WorkerPool pool, HttpExchange request) throws IOException {
    byte[] body = request.getRequestBody().readNBytes(MAX_TEXT_BYTES + 1);
    if (body.length > MAX_TEXT_BYTES) {
      reply(request, 413, "the text has over " + MAX_TEXT_BYTES + " bytes\n");
      return;
    }
    try (NamedTensors inputs =
            NamedTensors.of("text", Tensor.ofStrings(pool.allocator(), decode(body)));
        NamedTensors outputs = pool.call("embed", inputs).join()) {
      reply(request, 200, Arrays.toString(outputs.get("embedding").toFloatArray()) + "\n");
    } catch (CharacterCodingException notText) {
      reply(request, 400, "the text is not UTF-8\n");
    } catch (CompletionException failure) {
      int status =
          switch (CallOutcome.of(failure)) {
            case INVALID_INPUT -> 400;
            case BUSY -> 429;
            case NO_WORKER -> 503;
            case DEADLINE_EXCEEDED -> 504;
            default -> 500;
          };
      reply(request, status, failure.getMessage() + "\n");
    }
  }

  private static String decode(byte[] body) throws CharacterCodingException {
    return UTF_8.newDecoder().decode(ByteBuffer.wrap(body)).toString();
  }

  private static void reply(HttpExchange request, int status, String text) throws IOException {
    try (request) {
      byte[] body = text.getBytes(UTF_8);
      request.getResponseHeaders().set("Content-Type", "text/plain; charset=utf-8");
      request.sendResponseHeaders(status, body.length);
      request.getResponseBody().write(body);
    }
  }
}
