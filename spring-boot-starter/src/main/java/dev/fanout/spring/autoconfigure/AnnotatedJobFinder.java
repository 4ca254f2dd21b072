package dev.fanout.spring.autoconfigure;

import dev.fanout.api.BadInputException;
import dev.fanout.api.Job;
import dev.fanout.api.JobBuilder;
import dev.fanout.api.Task;
import dev.fanout.internal.time.Durations;
import dev.fanout.spring.FanoutHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.springframework.aop.framework.autoproxy.AutoProxyUtils;
import org.springframework.aop.scope.ScopedProxyUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.MethodIntrospector;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.util.ReflectionUtils;

/** Creates a job for each method that has {@link FanoutHandler}. */
final class AnnotatedJobFinder {
    private AnnotatedJobFinder() {}

    static List<Job<?>> findJobs(ConfigurableListableBeanFactory beans) {
        List<Job<?>> jobs = new ArrayList<>();
        for (String name : beans.getBeanNamesForType(Object.class)) {
            Class<?> type =
                    ScopedProxyUtils.isScopedTarget(name) ? null : AutoProxyUtils.determineTargetClass(beans, name);
            if (type != null
                    && !type.getName().startsWith("org.springframework.")
                    && AnnotationUtils.isCandidateClass(type, FanoutHandler.class)) {
                MethodIntrospector.MetadataLookup<FanoutHandler> lookup =
                        method -> AnnotatedElementUtils.findMergedAnnotation(method, FanoutHandler.class);
                MethodIntrospector.selectMethods(type, lookup)
                        .forEach((method, settings) -> jobs.add(createJob(beans.getBean(name), method, settings)));
            }
        }
        return jobs;
    }

    private static Job<?> createJob(Object bean, Method method, FanoutHandler settings) {
        try {
            Class<?>[] parameters = method.getParameterTypes();
            if (parameters.length == 0
                    || parameters.length > 2
                    || parameters[0] == Task.class
                    || (parameters.length == 2 && parameters[1] != Task.class)
                    || method.getReturnType() != void.class) {
                throw new BadInputException("it must return void, and take the payload and optionally a Task");
            }
            Method invocable = AopUtils.selectInvocableMethod(method, bean.getClass());
            ReflectionUtils.makeAccessible(invocable);
            return applySettings(
                            Job.queueOfType(settings.job(), method.getGenericParameterTypes()[0])
                                    .partitions(settings.partitions())
                                    .handler((payload, task) -> invokeMethod(
                                            invocable,
                                            bean,
                                            Arrays.copyOf(new Object[] {payload, task}, parameters.length))),
                            settings)
                    .build();
        } catch (BadInputException e) {
            throw new BadInputException(
                    "@FanoutHandler on " + method.getDeclaringClass().getSimpleName() + "." + method.getName() + ": "
                            + e.getMessage(),
                    e);
        }
    }

    private static JobBuilder<Object, Object> applySettings(JobBuilder<Object, Object> step, FanoutHandler settings) {
        JobBuilder<Object, Object> job = step.attempts(settings.attempts())
                .backoff(Durations.parse(settings.backoff()))
                .timeout(Durations.parse(settings.timeout()));
        job = settings.rate().isEmpty() ? job : job.rate(settings.rate());
        job = settings.maxThreads() == 0 ? job : job.maxThreads(settings.maxThreads());
        if (!settings.per().isEmpty()) {
            return job.concurrencyPerKey(settings.concurrency(), settings.per());
        }
        return settings.concurrency() == 0 ? job : job.concurrency(settings.concurrency());
    }

    private static void invokeMethod(Method method, Object bean, Object[] arguments) throws Exception {
        try {
            method.invoke(bean, arguments);
        } catch (InvocationTargetException e) {
            ReflectionUtils.rethrowException(e.getTargetException());
        }
    }
}
