package dev.fanout.console.web;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;

class TokenAuthenticatorTest {
    @Test
    void shortTokenIsRejected() {
        assertThatThrownBy(() -> new TokenAuthenticator("short")).hasMessageContaining("16 to 512");
    }
}
