package dev.fanout.dsl.url;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.charset.Charset;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WebUrlTest {
    private static final WebUrl BASE = WebUrl.parse("http://a.example/b/c/d?q").orElseThrow();

    @ParameterizedTest
    @CsvSource(delimiter = '¦', quoteCharacter = '"', textBlock = """
            g                          ¦ http://a.example/b/c/g
            ?y                         ¦ http://a.example/b/c/d?y
            "#s"                       ¦ http://a.example/b/c/d?q#s
            ../../../../g              ¦ http://a.example/g
            /x/%2E%2e/g/.              ¦ http://a.example/g/
            x//y/../z                  ¦ http://a.example/b/c/x//z
            \\x\\y?\\                  ¦ http://a.example/x/y?\\
            http:g                     ¦ http://a.example/b/c/g
            https:g                    ¦ https://g/
            ///Other.example:80        ¦ http://other.example/
            https://straße.example:443 ¦ https://xn--strae-oqa.example/
            //例え。テスト:08080/é?é'    ¦ http://xn--r8jz45g.xn--zckzah:8080/%C3%A9?%C3%A9%27
            //%61.example              ¦ http://a.example/
            //0x7f.1                   ¦ http://127.0.0.1/
            //2130706433:              ¦ http://127.0.0.1/
            //010.0.0.1                ¦ http://8.0.0.1/
            //u:p@[::1]:81             ¦ http://u:p@[::1]:81/
            //a.example\\@b.example    ¦ http://a.example/@b.example
            //1.2.3.256                ¦
            //a b                      ¦
            //a:65536                  ¦
            //                         ¦
            mailto:a@b                 ¦
            """)
    void linkResolvesAsInBrowser(String link, String expected) {
        assertThat(BASE.resolve(link, UTF_8).map(WebUrl::toString)).isEqualTo(Optional.ofNullable(expected));
    }

    @Test
    void characterOutsidePageCharsetIsSentAsReference() {
        assertThat(BASE.resolve("?é北", Charset.forName("windows-1252")).map(WebUrl::query))
                .contains("%E9%26%2321271%3B");
    }
}
