@echo off
rem Starts Fanout on Windows. FANOUT_JAVA_OPTS adds options to its JVM.
setlocal
set "JAVA=java"
if defined JAVA_HOME set "JAVA=%JAVA_HOME%\bin\java"
set "JARS=%~dp0..\lib\*"
if defined FANOUT_CLASSPATH set "JARS=%JARS%;%FANOUT_CLASSPATH%"
"%JAVA%" --enable-native-access=ALL-UNNAMED -XX:-UsePerfData -Dfile.encoding=UTF-8 %FANOUT_JAVA_OPTS% -cp "%JARS%" dev.fanout.cli.Main %*
exit /b %ERRORLEVEL%
