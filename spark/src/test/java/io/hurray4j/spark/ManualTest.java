package io.hurray4j.spark;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ManualTest {
  @Test
  void theSampleCompiles(@TempDir Path folder) throws IOException {
    String page = Files.readString(Path.of(System.getProperty("project.root"), "docs/spark.md"));
    Matcher sample = Pattern.compile("(?s)```java\n(.*?)\n\n(.*?)```").matcher(page);
    assertThat(sample.find()).isTrue();
    String source = sample.group(1) + "class Sample { void run() {" + sample.group(2) + "}}";
    Path file = Files.writeString(folder.resolve("Sample.java"), source);
    assertThat(
            ToolProvider.getSystemJavaCompiler()
                .run(null, null, null, "-proc:none", file.toString()))
        .isZero();
  }
}
