package dev.fanout.store.sink;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The connection that a callback of {@code onCommit} receives. It cannot end the transaction, and is unusable after the
 * callback.
 */
final class CallbackConnection implements InvocationHandler, AutoCloseable {
    static final String TRANSACTION_CONTROL_ERROR =
            "an onCommit callback runs in Fanout's transaction, and cannot commit, roll back or alter it";

    private static final Set<String> TRANSACTION_CONTROL_METHODS =
            Set.of("commit", "abort", "setTransactionIsolation", "setNetworkTimeout");

    private final Connection target;
    private volatile boolean closed;

    CallbackConnection(Connection target) {
        this.target = target;
    }

    Connection createProxy() {
        return (Connection)
                Proxy.newProxyInstance(Connection.class.getClassLoader(), new Class<?>[] {Connection.class}, this);
    }

    @Override
    @SuppressWarnings("ReferenceEquality") // A proxy is equal only to itself.
    public @Nullable Object invoke(Object proxy, Method method, Object @Nullable [] arguments) throws Throwable {
        String name = method.getName();
        Object firstArgument = arguments == null ? null : arguments[0];
        if (name.equals("close")) {
            return null;
        }
        if (name.equals("equals")) {
            return proxy == firstArgument;
        }
        if (closed && method.getDeclaringClass() != Object.class) {
            throw new SQLException("the connection of an onCommit callback is valid only during that callback");
        }
        if (TRANSACTION_CONTROL_METHODS.contains(name)
                || (name.equals("rollback") && firstArgument == null)
                || (name.equals("setAutoCommit") && Boolean.TRUE.equals(firstArgument))) {
            throw new SQLException(TRANSACTION_CONTROL_ERROR);
        }
        try {
            return method.invoke(target, arguments);
        } catch (InvocationTargetException e) {
            throw e.getTargetException();
        }
    }

    @Override
    public void close() {
        closed = true;
    }
}
