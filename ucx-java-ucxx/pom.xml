<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.ucxjava</groupId>
    <artifactId>ucx-java-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>ucx-java-ucxx</artifactId>
  <description>Connections to Python programs that use UCXX or UCX-Py.</description>

  <dependencies>
    <dependency>
      <groupId>dev.ucxjava</groupId>
      <artifactId>ucx-java-core</artifactId>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-api</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.ucxjava</groupId>
      <artifactId>ucx-java-core</artifactId>
      <type>test-jar</type>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-simple</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
