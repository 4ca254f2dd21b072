package dev.fanout.dsl.content;

import dev.fanout.dsl.error.LimitException;
import java.io.BufferedInputStream;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PushbackInputStream;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.regex.Pattern;
import java.util.zip.GZIPInputStream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;
import org.apache.commons.io.input.BoundedInputStream;
import org.apache.commons.io.input.ProxyInputStream;
import org.jspecify.annotations.Nullable;

/** Unpacks a body or a file that is a gzip stream or a zip archive of one file. */
public final class Archives {
    /** A file may expand to this size, or to {@link #MAX_FILE_RATIO} times its own if that is more. */
    private static final int MAX_FILE_BYTES = 32 << 20;

    private static final int MAX_FILE_RATIO = 200;

    private static final String GZIP_SIGNATURE = "1f8b";
    private static final String ZIP_SIGNATURE = "504b0304";
    private static final String XLS_SIGNATURE = "d0cf11e0";
    private static final Pattern UNSUPPORTED_SIGNATURE = Pattern.compile("425a6839|fd377a58|377abcaf|28b52ffd");
    private static final Pattern WORKBOOK_ENTRY =
            Pattern.compile("\\[Content_Types]\\.xml|(xl|_rels|docProps)/.*|mimetype");
    private static final String IS_WORKBOOK =
            "is a spreadsheet workbook, which Fanout does not read; save the sheet as CSV";

    private Archives() {}

    /** Returns the content of {@code body}, which is {@code body} itself unless it is an archive. */
    public static byte[] unpackBody(byte[] body, int maxBytes) {
        String signature = getSignature(body);
        if (!isArchive(signature)) {
            return body;
        }
        try (InputStream content = open(signature, new ByteArrayInputStream(body))) {
            byte[] unpacked = content.readNBytes(maxBytes + 1);
            if (unpacked.length > maxBytes) {
                throw new LimitException("the decompressed body", maxBytes >> 20, "MiB (--max-body-mib)");
            }
            return unpacked;
        } catch (IOException e) {
            throw ContentReader.describeFailure("the body", e);
        }
    }

    /** Returns the size of the content of an archive, up to {@code maxBytes}, or 0 if {@code body} is no valid archive. */
    public static long measureUnpackedSize(InputStream body, int maxBytes) {
        try {
            PushbackInputStream archive = new PushbackInputStream(body, 4);
            byte[] head = archive.readNBytes(4);
            archive.unread(head);
            String signature = getSignature(head);
            if (!isArchive(signature)) {
                return 0;
            }
            try (InputStream content = open(signature, archive)) {
                // IOUtils.skip reads into a buffer that all threads share, which breaks the archive's checksum.
                return BoundedInputStream.builder()
                        .setInputStream(content)
                        .setMaxCount(maxBytes)
                        .get()
                        .transferTo(OutputStream.nullOutputStream());
            }
        } catch (IOException e) {
            return 0;
        }
    }

    static InputStream unpackFile(String name, InputStream file) throws IOException {
        BoundedInputStream counted =
                BoundedInputStream.builder().setInputStream(file).get();
        InputStream buffered = new BufferedInputStream(counted) {
            /** GZIPInputStream looks for a further member only if this is positive. */
            @Override
            public synchronized int available() throws IOException {
                return Math.max(1, super.available());
            }
        };
        buffered.mark(4);
        String signature = getSignature(buffered.readNBytes(4));
        buffered.reset();
        if (!isArchive(signature)) {
            return buffered;
        }
        return new ProxyInputStream(open(signature, buffered)) {
            private long unpackedBytes;

            @Override
            protected void afterRead(int count) {
                unpackedBytes += count;
                if (unpackedBytes > Math.max(MAX_FILE_BYTES, MAX_FILE_RATIO * counted.getCount())) {
                    throw new LimitException(
                            name + ", decompressed,", MAX_FILE_RATIO, "times its size; unpack it first");
                }
            }
        };
    }

    private static String getSignature(byte[] bytes) {
        return HexFormat.of().formatHex(bytes, 0, Math.min(4, bytes.length));
    }

    private static boolean isArchive(String signature) {
        return signature.startsWith(GZIP_SIGNATURE)
                || signature.equals(ZIP_SIGNATURE)
                || signature.equals(XLS_SIGNATURE)
                || UNSUPPORTED_SIGNATURE.matcher(signature).matches();
    }

    private static InputStream open(String signature, InputStream archive) throws IOException {
        if (signature.equals(XLS_SIGNATURE)) {
            throw new MalformedContentException(IS_WORKBOOK);
        }
        if (UNSUPPORTED_SIGNATURE.matcher(signature).matches()) {
            throw new MalformedContentException(
                    "is a bzip2, xz, 7z or zstd archive, and Fanout unpacks only gzip and zip");
        }
        return signature.equals(ZIP_SIGNATURE) ? openOnlyEntry(archive) : new GZIPInputStream(archive, 8_192);
    }

    private static InputStream openOnlyEntry(InputStream archive) throws IOException {
        ZipInputStream zip = new ZipInputStream(archive, StandardCharsets.ISO_8859_1);
        ZipEntry first = findNextFile(zip);
        if (first == null) {
            throw new MalformedContentException("is a zip archive with no file");
        }
        return new ProxyInputStream(zip) {
            @Override
            protected void afterRead(int count) throws IOException {
                ZipEntry second = count < 0 ? findNextFile(zip) : null;
                if (second != null) {
                    throw new MalformedContentException("is a zip archive of several files (%s, %s); expected one"
                            .formatted(first.getName(), second.getName()));
                }
            }
        };
    }

    /** Skips directories and macOS metadata entries. */
    private static @Nullable ZipEntry findNextFile(ZipInputStream zip) throws IOException {
        for (ZipEntry entry = zip.getNextEntry(); entry != null; entry = zip.getNextEntry()) {
            if (WORKBOOK_ENTRY.matcher(entry.getName()).matches()) {
                throw new MalformedContentException(IS_WORKBOOK);
            }
            if (!entry.isDirectory() && !entry.getName().matches("__MACOSX/.*|(.*/)?\\.DS_Store")) {
                return entry;
            }
            if (zip.skip(MAX_FILE_BYTES) == MAX_FILE_BYTES) {
                return entry;
            }
        }
        return null;
    }
}
