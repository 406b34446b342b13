<?xml version="1.0" encoding="UTF-8"?>
<!-- Rewritten at every start. The supervisor kills the server when it prints a FATAL line. -->
<Configuration status="ERROR">
  <Appenders>
    <Console name="Supervisor" target="SYSTEM_OUT">
      <RegexFilter regex="(?s).*(Database panic|Exception occurred while starting the database).*"/>
      <PatternLayout pattern="FATAL %m%n%ex"/>
    </Console>
    <RollingRandomAccessFile name="DebugLog"
                             fileName="${config:server.directories.logs}/debug.log"
                             filePattern="$${config:server.directories.logs}/debug.log.%02i">
      <PatternLayout pattern="%d{ISO8601} %-5p [%c{1.}] %m%n"/>
      <SizeBasedTriggeringPolicy size="10 MB"/>
      <DefaultRolloverStrategy fileIndex="min" max="2"/>
    </RollingRandomAccessFile>
  </Appenders>
  <Loggers>
    <Root level="INFO">
      <AppenderRef ref="DebugLog"/>
    </Root>
    <Logger name="org.neo4j.monitoring.DatabaseHealth" level="INFO">
      <AppenderRef ref="Supervisor"/>
    </Logger>
    <Logger name="org.neo4j.kernel.database.Database" level="INFO">
      <AppenderRef ref="Supervisor"/>
    </Logger>
    <Logger name="QueryLogger" level="OFF"/>
    <Logger name="HttpLogger" level="OFF"/>
  </Loggers>
</Configuration>
