package dev.fanout.worker.internal.http;

import com.github.luben.zstd.ZstdInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Locale;
import java.util.zip.GZIPInputStream;
import org.apache.hc.client5.http.entity.DeflateInputStream;
import org.brotli.dec.BrotliInputStream;

/** Decodes a response body according to its {@code Content-Encoding}. */
final class ContentDecoder {
    private static final int MAX_CODINGS = 4;

    private ContentDecoder() {}

    /**
     * Closes {@code body}, and returns at most {@code maxBytes} of its decoded content. As in a browser, a coding that
     * is not a compression, such as a charset's name, is ignored.
     */
    static SpooledBody decode(SpooledBody body, String contentEncoding, int maxBytes) throws IOException {
        List<String> codings = List.of(contentEncoding.toLowerCase(Locale.ROOT).split(",", -1));
        if (codings.size() > MAX_CODINGS) {
            body.close();
            throw new IOException("the response has more than " + MAX_CODINGS + " content codings");
        }
        SpooledBody decoded = body;
        for (int i = codings.size() - 1; i >= 0 && decoded.getSize() > 0 && decoded.getSize() < maxBytes; i--) {
            String coding = codings.get(i).strip();
            try (SpooledBody encoded = decoded;
                    InputStream content = openStream(coding, encoded.openStream())) {
                decoded = SpooledBody.read(content, maxBytes);
            } catch (EOFException e) {
                throw e;
            } catch (IOException e) {
                throw new IOException("the body is not " + coding + " data as its Content-Encoding says", e);
            }
        }
        return decoded;
    }

    private static InputStream openStream(String coding, InputStream content) throws IOException {
        return switch (coding) {
            case "gzip", "x-gzip" -> new GZIPInputStream(content, 8_192);
            case "deflate" -> new DeflateInputStream(content);
            case "br" -> new BrotliInputStream(content);
            case "zstd" -> new ZstdInputStream(content);
            default -> content;
        };
    }
}
