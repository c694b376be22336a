package io.hurray4j.fuzz;

import io.hurray4j.codec.Rule;
import io.hurray4j.formats.HexInputStream;
import io.hurray4j.fuzz.targets.Target;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.transport.HurrayHandler;
import io.hurray4j.validator.Validator;
import java.io.File;
import java.io.IOException;
import java.io.PrintWriter;
import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import org.jacoco.core.analysis.Analyzer;
import org.jacoco.core.analysis.CoverageBuilder;
import org.jacoco.core.analysis.CoverageNodeImpl;
import org.jacoco.core.analysis.IBundleCoverage;
import org.jacoco.core.analysis.IClassCoverage;
import org.jacoco.core.analysis.ICounter;
import org.jacoco.core.analysis.ICoverageNode;
import org.jacoco.core.tools.ExecFileLoader;
import org.jacoco.report.DirectorySourceFileLocator;
import org.jacoco.report.FileMultiReportOutput;
import org.jacoco.report.IReportGroupVisitor;
import org.jacoco.report.IReportVisitor;
import org.jacoco.report.html.HTMLFormatter;

/** Replays a corpus under JaCoCo, and reports the branches of each module that it reaches. */
final class Coverage {
  private record Part(String folder, Class<?> member) {}

  private static final List<Part> PARTS =
      List.of(
          new Part("codec", Rule.class),
          new Part("validator", Validator.class),
          new Part("formats", HexInputStream.class),
          new Part("device-runtime/core", Allocator.class),
          new Part("transport", HurrayHandler.class));

  // What protoc writes, and the library that it needs.
  private static final Pattern NOT_OURS = Pattern.compile(".*/internal/proto(buf)?/.*");
  // The transport's classes that find, open and secure a socket. A peer's messages never reach
  // them.
  private static final Pattern SET_UP =
      Pattern.compile(
          ".*/transport/(.*/)?(Address|Channels|Connector|EventLoops|Listener|ListeningSocket"
              + "|NettyVersion|Pem|SocketFile|TensorClient|TensorServer|Tls\\w+|UnixUser)(\\$.*)?");

  private final Corpus corpus;

  Coverage(Corpus corpus) {
    this.corpus = corpus;
  }

  void report(List<Target> targets, PrintWriter out) throws IOException, InterruptedException {
    ExecFileLoader probes = replay(targets);
    Path pages = corpus.scratch("coverage");
    IReportVisitor html =
        new HTMLFormatter().createVisitor(new FileMultiReportOutput(pages.toFile()));
    html.visitInfo(
        probes.getSessionInfoStore().getInfos(), probes.getExecutionDataStore().getContents());
    IReportGroupVisitor modules = html.visitGroup("hurray4j");
    for (Part part : PARTS) {
      CoverageBuilder classes = new CoverageBuilder();
      new Analyzer(probes.getExecutionDataStore(), classes).analyzeAll(jarOf(part.member));
      List<IClassCoverage> ours = without(NOT_OURS, classes.getClasses());
      IBundleCoverage module = classes.getBundle(part.folder);
      File sources = corpus.root().resolve(part.folder).resolve("src/main/java").toFile();
      modules.visitBundle(module, new DirectorySourceFileLocator(sources, "UTF-8", 2));
      print(part.folder, ours, out);
      if (part.member == HurrayHandler.class) {
        print("  without set-up", without(SET_UP, ours), out);
      }
    }
    html.visitEnd();
    out.println("By line: " + pages.resolve("index.html"));
  }

  private static List<IClassCoverage> without(Pattern names, Collection<IClassCoverage> classes) {
    return classes.stream().filter(each -> !names.matcher(each.getName()).matches()).toList();
  }

  private static void print(String name, List<IClassCoverage> classes, PrintWriter out) {
    CoverageNodeImpl sum = new CoverageNodeImpl(ICoverageNode.ElementType.GROUP, name);
    sum.increment(classes);
    ICounter branches = sum.getBranchCounter();
    out.printf(
        Locale.ROOT,
        "%-20s %5.1f%% of branches, %d of %d%n",
        name,
        100 * branches.getCoveredRatio(),
        branches.getCoveredCount(),
        branches.getTotalCount());
  }

  private ExecFileLoader replay(List<Target> targets) throws IOException, InterruptedException {
    Path data = corpus.scratch("jacoco.exec");
    Path log = corpus.scratch("coverage.log");
    List<String> arguments =
        new ArrayList<>(
            List.of(
                "-javaagent:"
                    + jarOf(org.jacoco.agent.rt.RT.class)
                    + "=append=false,includes=io.hurray4j.*,destfile="
                    + data,
                Child.class.getName(),
                corpus.root().toString(),
                corpus.grown().toString()));
    targets.forEach(target -> arguments.add(target.name()));
    if (Child.run(log, arguments) != 0) {
      throw new IOException("the corpus did not replay; see " + log);
    }
    ExecFileLoader probes = new ExecFileLoader();
    probes.load(data.toFile());
    return probes;
  }

  private static File jarOf(Class<?> member) {
    return new File(
        URI.create(member.getProtectionDomain().getCodeSource().getLocation().toString()));
  }
}
