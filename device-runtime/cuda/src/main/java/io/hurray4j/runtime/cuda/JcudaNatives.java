package io.hurray4j.runtime.cuda;

import io.hurray4j.runtime.DeviceUnavailableException;
import java.io.IOException;
import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.nio.file.Files;
import java.nio.file.Path;
import jcuda.JCudaVersion;
import jcuda.LibUtils;
import jcuda.driver.JCudaDriver;
import org.jspecify.annotations.Nullable;

/**
 * Loads JCuda's native library from a private folder.
 *
 * <p>Left alone, JCuda loads whatever has the library's name in the shared temporary folder: a file
 * that another process is still writing, or one that another user put there. And on the module path
 * it cannot find its own copy. Its only setting is {@code java.io.tmpdir}, so that names the
 * private folder while the class initializes. The JDK reads the property once, at its start.
 */
final class JcudaNatives {
  private static final String TEMPORARY_FOLDER = "java.io.tmpdir";

  /** A class that failed to initialize gives its reason only once. */
  private static @Nullable String linkFailure;

  private static boolean loaded;

  private JcudaNatives() {}

  static synchronized void load() {
    if (loaded) {
      return;
    }
    if (linkFailure != null) {
      throw new DeviceUnavailableException(linkFailure);
    }
    String name =
        LibUtils.createLibraryFileName(
            LibUtils.createPlatformLibraryName("JCudaDriver-" + JCudaVersion.get()));
    String shared = System.getProperty(TEMPORARY_FOLDER);
    try (InputStream library = LibUtils.class.getClassLoader().getResourceAsStream("lib/" + name)) {
      Path folder = Files.createTempDirectory("hurray4j-jcuda");
      try {
        if (library != null) { // Or else it may be on java.library.path.
          Files.copy(library, folder.resolve(name));
        }
        System.setProperty(TEMPORARY_FOLDER, folder.toString());
        MethodHandles.lookup().ensureInitialized(JCudaDriver.class);
        loaded = true;
      } catch (LinkageError | IllegalAccessException e) {
        linkFailure =
            library == null
                ? name + " is missing: add org.jcuda:jcuda-natives"
                : name + " cannot be loaded: it needs libstdc++, and " + shared + " to allow exec";
        throw new DeviceUnavailableException(linkFailure);
      } finally {
        System.setProperty(TEMPORARY_FOLDER, shared);
        // On NFS a loaded library cannot be removed yet, which is no reason to fail.
        var unused = folder.resolve(name).toFile().delete() && folder.toFile().delete();
      }
    } catch (IOException e) {
      throw new DeviceUnavailableException(
          name + " cannot be unpacked into " + shared + ": " + e.getClass().getSimpleName());
    }
  }
}
