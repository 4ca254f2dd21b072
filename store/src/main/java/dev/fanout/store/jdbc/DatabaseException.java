package dev.fanout.store.jdbc;

import static java.util.Objects.requireNonNull;

import dev.fanout.dsl.error.ErrorCode;
import dev.fanout.dsl.error.Failure;
import dev.fanout.internal.error.ErrorCategory;
import dev.fanout.internal.text.Strings;
import java.io.IOException;
import java.net.UnknownHostException;
import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.postgresql.util.PSQLException;
import org.postgresql.util.ServerErrorMessage;

/** PostgreSQL rejected a statement. An outage is an {@link UnreachableException} instead. */
public final class DatabaseException extends RuntimeException implements Failure.Source {
    static final String READ_ONLY_SQL_STATE = "25006";

    /** SQLSTATEs for lost connections, rejected logins, a missing database, a full disk, shutdown and a standby. */
    private static final Pattern OUTAGE_SQL_STATES =
            Pattern.compile("(08|28|57P|58).*|53[013]00|3D000|25P03|" + READ_ONLY_SQL_STATE);

    private static final int MAX_MESSAGE_CHARS = 500;

    private final String sqlState;

    /** The server's message without its detail, which quotes the values of a row. */
    private final String primaryMessage;

    public DatabaseException(SQLException cause) {
        super(describeFailure(cause), cause);
        sqlState = String.valueOf(cause.getSQLState());
        ServerErrorMessage serverMessage = getServerMessage(cause);
        primaryMessage = serverMessage == null
                ? describeFailure(cause)
                : Strings.abbreviate(String.valueOf(serverMessage.getMessage()), MAX_MESSAGE_CHARS);
    }

    @Override
    public ErrorCategory getCategory() {
        return isContention() ? ErrorCategory.CONTENTION : ErrorCategory.REJECTION;
    }

    /** Returns this error as a task's failure. Invalid data is permanent; other errors may be corrected before a retry. */
    @Override
    public Failure getFailure() {
        String detail = getReason().startsWith(primaryMessage) ? getReason().substring(primaryMessage.length()) : "";
        return new Failure(ErrorCode.STORAGE, !isBadData(), "PostgreSQL rejected: " + primaryMessage, null, detail);
    }

    /** Returns true for a deadlock or a lock timeout; the same statement can succeed on retry. */
    public boolean isContention() {
        return sqlState.startsWith("40") || sqlState.equals("55P03");
    }

    /** Returns true if a value is invalid for its type, violates a constraint or is too large for an index. */
    public boolean isBadData() {
        return sqlState.startsWith("22") || sqlState.startsWith("23") || sqlState.startsWith("54");
    }

    public String getSqlState() {
        return sqlState;
    }

    public String getReason() {
        return requireNonNull(getMessage());
    }

    static boolean isOutage(SQLException failure) {
        return failure instanceof SQLTransientConnectionException
                || failure.getSQLState() == null
                || OUTAGE_SQL_STATES.matcher(failure.getSQLState()).matches();
    }

    static String describeFailure(SQLException failure) {
        if (failure instanceof SQLTransientConnectionException) {
            return failure.getCause() instanceof SQLException cause
                    ? describeFailure(cause)
                    : "connection pool timeout";
        }
        ServerErrorMessage serverMessage = getServerMessage(failure);
        if (serverMessage != null) {
            return Strings.abbreviate(
                    serverMessage.getMessage()
                            + (serverMessage.getDetail() == null ? "" : ": " + serverMessage.getDetail()),
                    MAX_MESSAGE_CHARS);
        }
        if (failure.getCause() instanceof IOException cause) {
            return cause instanceof UnknownHostException
                    ? "unknown host"
                    : Objects.requireNonNullElse(cause.getMessage(), "the connection was closed");
        }
        return String.valueOf(failure.getMessage());
    }

    private static @Nullable ServerErrorMessage getServerMessage(SQLException failure) {
        return failure instanceof PSQLException postgresException ? postgresException.getServerErrorMessage() : null;
    }
}
