package io.hurray4j.formats.internal;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Objects;

/**
 * What a path led to before it was opened, so that a reader can tell afterwards whether all that it
 * read was one version of one file.
 *
 * @param subject the file, for messages
 */
public record FileStamp(String subject, Path path, BasicFileAttributes before) {
  public static FileStamp of(String subject, Path path) throws IOException {
    return new FileStamp(subject, path, Files.readAttributes(path, BasicFileAttributes.class));
  }

  /** Throws if the file has been written, cut, replaced or deleted. */
  public void requireUnchanged() throws IOException {
    String change;
    try {
      BasicFileAttributes now = Files.readAttributes(path, BasicFileAttributes.class);
      if (!Objects.equals(now.fileKey(), before.fileKey())) {
        change = "replaced";
      } else if (now.size() < before.size()) {
        change = "cut from " + before.size() + " to " + now.size() + " bytes";
      } else if (now.size() > before.size()
          || !now.lastModifiedTime().equals(before.lastModifiedTime())) {
        change = "written to";
      } else {
        return;
      }
    } catch (NoSuchFileException gone) {
      change = "deleted";
    }
    throw new IOException(subject + " was " + change + " while it was being read");
  }
}
