<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.ucxjava</groupId>
    <artifactId>ucx-java-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>ucx-java-consumer-test</artifactId>
  <description>Tests the packaged modules from a project that depends on them.</description>

  <properties>
    <maven.deploy.skip>true</maven.deploy.skip>
    <maven.install.skip>true</maven.install.skip>
    <maven.javadoc.skip>true</maven.javadoc.skip>
    <maven.source.skip>true</maven.source.skip>
    <japicmp.skip>true</japicmp.skip>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.ucxjava</groupId>
      <artifactId>ucx-java-core</artifactId>
      <type>test-jar</type>
    </dependency>
    <!-- The rest only make Maven package those modules first. -->
    <dependency>
      <groupId>dev.ucxjava</groupId>
      <artifactId>ucx-java-cuda</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>dev.ucxjava</groupId>
      <artifactId>ucx-java-micrometer</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>dev.ucxjava</groupId>
      <artifactId>ucx-java-ucxx</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>dev.ucxjava</groupId>
      <artifactId>ucx-java-native</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>dev.ucxjava</groupId>
      <artifactId>ucx-java-netty</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>dev.ucxjava</groupId>
      <artifactId>ucx-java-spark</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <executions>
          <execution>
            <id>default-test</id>
            <!-- A build that stops at the phase test has packaged nothing. -->
            <phase>integration-test</phase>
            <configuration>
              <includes>
                <include>**/*IT.java</include>
              </includes>
              <systemPropertyVariables>
                <consumer.version>${project.version}</consumer.version>
                <consumer.maven>${maven.home}/bin/mvn</consumer.maven>
                <consumer.downloads>${settings.localRepository}</consumer.downloads>
              </systemPropertyVariables>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
