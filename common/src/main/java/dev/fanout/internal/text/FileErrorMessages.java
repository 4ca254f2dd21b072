package dev.fanout.internal.text;

import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.nio.file.Path;

/** Converts the {@link IOException} from reading a user's file to an error message. */
public final class FileErrorMessages {
    private FileErrorMessages() {}

    public static String describe(Path file, IOException failure) {
        if (failure instanceof NoSuchFileException) {
            return file + ": no such file or directory";
        }
        if (failure instanceof AccessDeniedException) {
            return file + ": permission denied";
        }
        if (failure instanceof NotDirectoryException) {
            return file + ": expected a directory, found a file";
        }
        return file + ": " + (Files.isDirectory(file) ? "expected a file, found a directory" : failure.getMessage());
    }
}
