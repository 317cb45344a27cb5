<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <!-- It has no parent, whose versions of JUnit and SLF4J it would force on those who import it. -->
  <groupId>dev.ucxjava</groupId>
  <artifactId>ucx-java-bom</artifactId>
  <version>0.1.0-SNAPSHOT</version>
  <packaging>pom</packaging>

  <description>One version for all modules of ucx-java.</description>
  <licenses>
    <license>
      <name>BSD-3-Clause</name>
    </license>
  </licenses>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>dev.ucxjava</groupId>
        <artifactId>ucx-java-core</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.ucxjava</groupId>
        <artifactId>ucx-java-cuda</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.ucxjava</groupId>
        <artifactId>ucx-java-micrometer</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.ucxjava</groupId>
        <artifactId>ucx-java-ucxx</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.ucxjava</groupId>
        <artifactId>ucx-java-native</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.ucxjava</groupId>
        <artifactId>ucx-java-netty</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.ucxjava</groupId>
        <artifactId>ucx-java-spark</artifactId>
        <version>${project.version}</version>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <build>
    <pluginManagement>
      <plugins>
        <plugin>
          <!-- spotless:apply visits every module, and would take the newest version here. -->
          <groupId>com.diffplug.spotless</groupId>
          <artifactId>spotless-maven-plugin</artifactId>
          <version>3.11.0</version>
        </plugin>
      </plugins>
    </pluginManagement>
  </build>
</project>
