<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.ucxjava</groupId>
    <artifactId>ucx-java-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>ucx-java-native</artifactId>
  <description>UCX's libraries, for machines that have none installed.</description>

  <properties>
    <!-- It has no classes. -->
    <maven.javadoc.skip>true</maven.javadoc.skip>
    <maven.source.skip>true</maven.source.skip>
    <japicmp.skip>true</japicmp.skip>
  </properties>

  <build>
    <resources>
      <resource>
        <directory>src/main/resources</directory>
      </resource>
      <resource>
        <directory>${maven.multiModuleProjectDirectory}</directory>
        <includes>
          <include>LICENSE</include>
        </includes>
        <targetPath>META-INF/licenses/${project.artifactId}</targetPath>
      </resource>
      <resource>
        <directory>${ucx.prefix}/bundle</directory>
      </resource>
    </resources>
    <plugins>
      <plugin>
        <!-- Files of a UCX that an earlier build chose must not reach the jar. -->
        <artifactId>maven-clean-plugin</artifactId>
        <executions>
          <execution>
            <id>drop-earlier-bundle</id>
            <phase>initialize</phase>
            <goals>
              <goal>clean</goal>
            </goals>
            <configuration>
              <excludeDefaultDirectories>true</excludeDefaultDirectories>
              <filesets>
                <fileset>
                  <directory>${project.build.outputDirectory}</directory>
                </fileset>
              </filesets>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <forceCreation>true</forceCreation>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
