package dev.fanout.dsl.content;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.io.ByteOrderMark;
import org.apache.commons.io.input.BOMInputStream;
import org.jsoup.Jsoup;
import org.jsoup.nodes.Element;

/** Resolves charset labels as browsers do: many labels map to a superset of the charset that they name. */
public final class Charsets {
    private static final int PRESCAN_BYTES = 16_384;
    private static final Pattern LABEL = Pattern.compile("(?i)charset\\s*=\\s*[\"']?([\\w.:-]+)");
    private static final Pattern XML_DECLARATION = Pattern.compile("\\s*<\\?xml[^>]*encoding\\s*=\\s*[\"']([\\w.:-]+)");
    /** Labels of the WHATWG Encoding standard that Java lacks, or reads as another charset. */
    private static final Map<String, String> LABEL_ALIASES = Stream.of(
                    """
            x-gbk=GBK chinese=GBK gb_2312=GBK gb_2312-80=GBK csgb2312=GBK csiso58gb231280=GBK iso-ir-58=GBK cn-big5=Big5
            x-x-big5=Big5 korean=EUC-KR iso-ir-149=EUC-KR ks_c_5601-1989=EUC-KR csksc56011987=EUC-KR windows-949=EUC-KR
            utf-16=UTF-16LE unicode=UTF-16LE ucs-2=UTF-16LE unicodefeff=UTF-16LE unicode11utf8=UTF-8 unicode20utf8=UTF-8
            x-unicode20utf8=UTF-8 iso88591=ISO-8859-1 iso88592=ISO-8859-2 iso88599=ISO-8859-9 iso885915=ISO-8859-15
            iso-8859-8-i=ISO-8859-8 iso-8859-8-e=ISO-8859-8 logical=ISO-8859-8 visual=ISO-8859-8 iso-8859-11=TIS-620
            dos-874=TIS-620 koi=KOI8-R koi8-ru=KOI8-U mac=x-MacRoman macintosh=x-MacRoman x-mac-roman=x-MacRoman
            x-mac-cyrillic=x-MacCyrillic x-mac-ukrainian=x-MacCyrillic x-cp1250=windows-1250 x-cp1251=windows-1251
            x-cp1252=windows-1252 x-cp1253=windows-1253 x-cp1254=windows-1254 x-cp1257=windows-1257
            """.strip().split("\\s+"))
            .collect(Collectors.toMap(
                    entry -> entry.substring(0, entry.indexOf('=')), entry -> entry.substring(entry.indexOf('=') + 1)));

    private static final Map<String, String> SUPERSET_CHARSETS = Map.of(
            "GB2312", "GB18030",
            "GBK", "GB18030",
            "Shift_JIS", "windows-31j",
            "Big5", "x-MS950-HKSCS",
            "Big5-HKSCS", "x-MS950-HKSCS",
            "EUC-KR", "x-windows-949",
            "ISO-8859-1", "windows-1252",
            "US-ASCII", "windows-1252",
            "ISO-8859-9", "windows-1254",
            "TIS-620", "x-windows-874");

    private Charsets() {}

    public static Optional<Charset> forLabel(String label) {
        try {
            String name = Charset.forName(LABEL_ALIASES.getOrDefault(label.toLowerCase(Locale.ROOT), label))
                    .name();
            return Optional.of(Charset.forName(SUPERSET_CHARSETS.getOrDefault(name, name)));
        } catch (IllegalArgumentException e) {
            return Optional.empty();
        }
    }

    /** Returns the charset label in {@code contentType}, if any. */
    public static Optional<String> findLabel(String contentType) {
        Matcher label = LABEL.matcher(contentType);
        return label.find() ? Optional.of(label.group(1)) : Optional.empty();
    }

    /** Decoded text and its source charset. */
    record DecodedText(String text, Charset charset) {}

    /**
     * Decodes a body with a browser's precedence: byte order mark, the step's {@code charset}, the Content-Type header,
     * the declaration in the document. A body with none of these must be UTF-8, because guessing could save corrupt
     * text.
     */
    static DecodedText decode(byte[] bytes, ContentReader contentReader, String contentType)
            throws CharacterCodingException {
        if (startsWith(bytes, 0xEF, 0xBB, 0xBF)) {
            return new DecodedText(new String(bytes, 3, bytes.length - 3, UTF_8), UTF_8);
        }
        if (startsWith(bytes, 0xFF, 0xFE) || startsWith(bytes, 0xFE, 0xFF)) {
            return new DecodedText(new String(bytes, StandardCharsets.UTF_16), StandardCharsets.UTF_16);
        }
        if (contentReader.charset() != null) {
            return new DecodedText(new String(bytes, contentReader.charset()), contentReader.charset());
        }
        Optional<Charset> declared = findLabel(contentType)
                .flatMap(Charsets::forLabel)
                .or(() -> findDeclaredCharset(bytes, contentReader.format()));
        Charset charset = declared.orElse(UTF_8);
        // JSON is UTF-8 by its standard, and servers add ISO-8859-1 to a Content-Type by default.
        boolean isJson =
                contentReader.format() == ContentFormat.JSON || contentReader.format() == ContentFormat.JSON_LINES;
        boolean isDefaultLabel = isJson && charset.name().startsWith("windows-125");
        if (isDefaultLabel
                || (charset.equals(UTF_8) && (declared.isEmpty() || contentReader.format() != ContentFormat.HTML))) {
            try {
                return new DecodedText(
                        UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString(), UTF_8);
            } catch (CharacterCodingException e) {
                if (!isDefaultLabel) {
                    throw e;
                }
            }
        }
        return new DecodedText(new String(bytes, charset), charset);
    }

    /** Decodes a file by its byte order mark, or else as {@code charset}. Invalid bytes fail the read. */
    public static BufferedReader openReader(InputStream bytes, Charset charset) throws IOException {
        BOMInputStream content = BOMInputStream.builder()
                .setInputStream(bytes)
                .setByteOrderMarks(ByteOrderMark.UTF_8, ByteOrderMark.UTF_16LE, ByteOrderMark.UTF_16BE)
                .get();
        Charset actual = content.hasBOM() ? Charset.forName(content.getBOMCharsetName()) : charset;
        return new BufferedReader(new InputStreamReader(content, actual.newDecoder()));
    }

    private static boolean startsWith(byte[] bytes, int... prefix) {
        for (int i = 0; i < prefix.length; i++) {
            if (i >= bytes.length || Byte.toUnsignedInt(bytes[i]) != prefix[i]) {
                return false;
            }
        }
        return true;
    }

    private static Optional<Charset> findDeclaredCharset(byte[] bytes, ContentFormat format) {
        if (format != ContentFormat.HTML && format != ContentFormat.XML) {
            return Optional.empty();
        }
        String head = new String(bytes, 0, Math.min(bytes.length, PRESCAN_BYTES), StandardCharsets.ISO_8859_1);
        Matcher declaration = XML_DECLARATION.matcher(head);
        Stream<String> labels = declaration.lookingAt()
                ? Stream.of(declaration.group(1))
                : Jsoup.parse(head).select("meta[charset], meta[http-equiv=content-type]").stream()
                        .flatMap(meta -> findMetaLabel(meta).stream());
        // A document whose declaration was readable as ASCII is not UTF-16, regardless of the label.
        return labels.flatMap(label -> forLabel(label).stream())
                .map(charset -> charset.name().startsWith("UTF-16") ? UTF_8 : charset)
                .findFirst();
    }

    private static Optional<String> findMetaLabel(Element meta) {
        return meta.hasAttr("charset") ? Optional.of(meta.attr("charset").strip()) : findLabel(meta.attr("content"));
    }
}
